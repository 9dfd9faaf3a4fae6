"""What commands show: results on standard output, and all else on standard error."""
