"""Reading pictures back: spare arrays, and reads that do not wait for the GPU."""
