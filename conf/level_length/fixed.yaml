# Every temperature gets the same share of the budget.
name: fixed
