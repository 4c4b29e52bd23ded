# Tests of several hosts, their launchers and their schedulers.
