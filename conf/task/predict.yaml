# Score the rows of a new file with the rule that a run saved.
name: predict
rule: '???' # A run's folder, or its rule.json.
data: '???' # A CSV, TSV, Excel or Parquet file that has the chosen columns.
sheet: null # Its worksheet, where several could be the table.
keep: [] # Columns to copy beside the predictions, such as an identifier.
complete: false # For a rule in stages: every blank is a missing value, and none is yet to be collected.
output: null # A new CSV file. By default predictions.csv in the run's folder.
