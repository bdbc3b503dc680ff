"""Opens tables, and builds a missing one if that is quick."""

from collections.abc import Iterable
from functools import cached_property

from tavern_solve._util.formatting import format_size
from tavern_solve._util.progress import Progress
from tavern_solve._util.resources import get_available_memory
from tavern_solve._util.threads import resolve_thread_count
from tavern_solve.errors import MissingTableError, ResourceError
from tavern_solve.tablebase.build import run_build
from tavern_solve.tablebase.builder import BuildablePartition
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.plan import Plan, make_plan
from tavern_solve.tablebase.reader import TableFile
from tavern_solve.tablebase.store import ReadOnlyTablesError, SliceMissingError, TableStore


class SliceTooLargeError(MissingTableError, ResourceError):
    """A table is too large for any machine to build."""


class TableLoader[PartitionType: BuildablePartition = BuildablePartition]:
    """Opens tables, and builds a missing one if its estimated build time is at most `max_build_seconds`."""

    def __init__(
        self,
        store: TableStore[PartitionType],
        threads: int | None,
        memory: int | None,
        progress: Progress,
        max_build_seconds: float,
    ) -> None:
        self._store = store
        self._requested_threads = None if threads is None else resolve_thread_count(threads)
        self.memory = memory
        self.progress = progress
        self.max_build_seconds = max_build_seconds
        self._error_messages: dict[Slice, str] = {}

    @property
    def store(self) -> TableStore[PartitionType]:
        return self._store

    @cached_property
    def threads(self) -> int:
        """The thread count. It is resolved on first use, so that a single probe does not read the CPU quota."""
        return resolve_thread_count(self._requested_threads)

    def plan_build(self, slices: Iterable[Slice]) -> Plan:
        return make_plan(self._store, slices, self.threads)

    def run_build(self, plan: Plan) -> None:
        if plan.groups:
            self._error_messages.clear()
            run_build(self._store, plan, self.memory, self.progress)

    def load_table(self, key: int) -> TableFile:
        """Return the open table of the slice `key`.

        Raises:
            MissingTableError: The table is missing, and is too slow to build or its directory is read-only.
        """
        try:
            return self._store.open_table(key)
        except SliceMissingError as error:
            slice = error.slice
        # Planning traverses the dependency graph, so a rejected build is cached.
        if slice not in self._error_messages:
            plan = self.plan_build([slice])
            if plan.seconds > self.max_build_seconds:
                self._error_messages[slice] = self._format_missing_error(slice, plan)
            else:
                try:
                    self._store.check_writable()
                    self.progress.note(f"The table {slice} is missing, and quick to build.")
                    self.run_build(plan)
                    return self._store.open_table(key)
                except ReadOnlyTablesError as error:
                    self._error_messages[slice] = f"The table {slice} has not been built. {error}"
        raise MissingTableError(self._error_messages[slice])

    def _format_missing_error(self, slice: Slice, plan: Plan) -> str:
        command = self._store.format_command("tables build", slice.name)
        message = f"The table {slice} has not been built. Run `{command}`: {plan.requirements}."
        if plan.memory > (free_bytes := get_available_memory()):
            return f"{message} That does not fit this machine, which has {format_size(free_bytes)} of memory free."
        return message
