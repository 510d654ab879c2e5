"""The report: trial (verdicts), findings (what they show), diff and page."""
