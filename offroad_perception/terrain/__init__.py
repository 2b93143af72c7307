"""Camera geometry and the cost grid."""
