"""Sound. The app says what is to be heard, and mixers make it: one live, one for each video."""
