def average_range(close, length):
    moves = (close - close.shift()).abs()
    return moves.ewm(span=length, adjust=False).mean()


def highest(close, length):
    return close.rolling(length).max()
