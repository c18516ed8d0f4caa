"""What the programs share: flags, workdirs, class splits, tuning, results, tables and plots."""
