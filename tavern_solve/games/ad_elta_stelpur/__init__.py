"""Ad Elta Stelpur."""
