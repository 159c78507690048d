"""`lab.explain`: is the problem at fault, or the algorithm, and which line of it?"""
