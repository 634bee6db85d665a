from harness import main

from parity_pipeline import check, load_prices

main(lambda prices, fleet: [pair.mismatched_cells for pair in check(fleet, prices).pairs], load_prices)
