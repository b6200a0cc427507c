"""What is known of the traffic: events in, findings out, and each request with its surroundings."""
