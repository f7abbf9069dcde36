"""What compiled code is made from: decorators, the compile cache, fast math, random numbers and checks."""
