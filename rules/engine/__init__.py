"""Run the rules over what a change can reach, compare the results and prove the fixes."""
