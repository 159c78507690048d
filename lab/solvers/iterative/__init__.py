"""Methods that improve an answer step by step, and the rules that stop them."""
