"""report.html: one offline page with a survey's counts, map and crops."""
