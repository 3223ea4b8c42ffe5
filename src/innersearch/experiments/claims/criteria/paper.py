"""The numbers that the paper quotes in section 6. Only criteria and figures read them."""

TEST_ACCURACY = {16: 0.60, 1024: 1.00}
TEST_MSE = {16: 0.077, 1024: 0.0038}
