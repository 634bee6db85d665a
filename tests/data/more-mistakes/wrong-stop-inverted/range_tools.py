def average_range(close, length):
    moves = (close - close.shift()).abs()
    return moves.ewm(com=length - 1, adjust=False).mean()


def highest(close, length):
    return close.rolling(length).max()
