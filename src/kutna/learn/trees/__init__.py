"""Trees, forests and boosting. They share one grower, one stored form and one way to predict."""
