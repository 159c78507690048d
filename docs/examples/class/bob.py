def variance(x):
    squares = sum(value**2 for value in x)
    correction = sum(x) ** 2 / len(x)
    return (squares - correction) / (len(x) - 1)
