perfmgr_test(slurm perfmgr_slurm)
