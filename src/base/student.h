/* Student's t distribution, with one degree of freedom, or with any number from two up. */
#ifndef FR_BASE_STUDENT_H
#define FR_BASE_STUDENT_H

/* The probability of a value below t. */
double fr_student_below(double t, double freedom);
/* The t below which a value lies with that probability, which is from 0.5 to 0.999. */
double fr_student_quantile(double probability, double freedom);

#endif
