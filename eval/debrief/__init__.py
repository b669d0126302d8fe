"""What a teacher and a trainee go through afterwards: a case's report, and a learning curve."""
