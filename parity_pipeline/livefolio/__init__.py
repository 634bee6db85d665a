"""All that is particular to livefolio: its two engines, their allowances, explanations, ports and proofs."""
