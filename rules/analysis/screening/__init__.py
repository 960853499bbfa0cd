"""What a reviewer can miss in a file: hidden text, code that is not on the page, and secrets."""
