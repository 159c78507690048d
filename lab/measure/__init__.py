"""The reference solution, and the digits and status of a computed one."""
