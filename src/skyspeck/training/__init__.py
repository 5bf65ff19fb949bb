"""Recipes, batches, assignment, loss and the loop. Needs torch."""
