# Exchange two items.
name: exchange
