/* A program that knows Convoy only as it is installed. */
#include <convoy/convoy.h>
#include <stdio.h>

int main(void) { return puts(convoy_version()) < 0; }
