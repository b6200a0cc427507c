"""What every suite shares: installing and running it with the recorder attached, and labelling it."""
