"""The folders of runs and studies: history, snapshots, champions, locks and recovery."""
