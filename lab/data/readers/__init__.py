"""Read users' files of numbers, or say what is in doubt."""
