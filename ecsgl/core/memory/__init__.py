"""What is shared or scarce: reference counts, the budgeted cache, and ranges of rows."""
