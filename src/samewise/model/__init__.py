"""What is learned: word vectors, word alignment, the scorer and the probability."""
