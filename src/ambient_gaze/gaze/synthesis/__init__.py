"""Head pose-free gaze by eye image synthesis (Lu, Sugano, Okabe and Sato 2012)."""
