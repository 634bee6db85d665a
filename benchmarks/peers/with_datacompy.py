from datacompy import PandasCompare
from harness import TOLERANCE, main, read_fleet
from with_pandas import targets, week_ends


def compare(prices, fleet):
    rebalances = week_ends(prices)
    comparisons = (
        PandasCompare(*(targets(prices, rebalances, side) for side in pair), on_index=True, abs_tol=TOLERANCE)
        for pair in read_fleet(fleet)
    )
    return [sum(column["unequal_cnt"] for column in comparison.column_stats) for comparison in comparisons]


main(compare)
