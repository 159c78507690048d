"""What GPUs do that is no rounded operation: tensor cores and block scaling."""
