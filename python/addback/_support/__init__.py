"""Private helpers of the public modules."""
