import pandas as pd

from trading_days import month_ends

MONTHS = (1, 4, 7, 10)


def weights(prices):
    gain = prices / prices.shift(126) - 1
    pain = (1 - prices / prices.rolling(126).max()).rolling(63).max()
    merit = (gain / pain).dropna()
    book = pd.DataFrame(0.0, index=prices.index, columns=prices.columns)
    for day in month_ends(merit.index, MONTHS):
        book.loc[day:] = 0.0
        book.loc[day:, merit.loc[day].nlargest(3).index] = 1 / 3
    return book
