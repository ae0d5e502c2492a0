"""The modules that a script imports as `mrjob.job`, `mrjob.step` and so on. Names and meanings are mrjob 0.7.4's."""
