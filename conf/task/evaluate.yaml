# Judge the rule that a run saved on later rows whose outcome is known.
name: evaluate
rule: '???' # A run's folder, or its rule.json.
data: '???' # A CSV, TSV, Excel or Parquet file with the chosen columns and the outcome.
sheet: null # Its worksheet, where several could be the table.
