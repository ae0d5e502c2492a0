"""Hand-written jobs, as a user of mapfold would write them."""
