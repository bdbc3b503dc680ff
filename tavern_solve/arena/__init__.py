"""Players, matches, statistics, grading, and adapters to other toolkits."""
