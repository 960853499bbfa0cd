"""What is wrong with the fields of a file that loads."""
