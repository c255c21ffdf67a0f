#include "tasks/programs/cholesky/matrix.h"

#include <math.h>

sparse_matrix matrix_from_entries(int32_t n, entry_list *entries)
{
    FR_SCOPED(fr_groups) rows = FR_GROUP_BY(*entries, row, (size_t)n);
    FR_AUTO entry_list by_row = {FR_NEW(matrix_entry, entries->count), entries->count,
                                 entries->count};
    for (size_t i = 0; i < entries->count; i++)
        by_row.at[i] = entries->at[rows.order[i]];
    FR_SCOPED(fr_groups) columns = FR_GROUP_BY(by_row, column, (size_t)n);
    sparse_matrix matrix = {n, FR_NEW(int32_t, (size_t)n + 1), FR_NEW(int32_t, by_row.count),
                            FR_NEW(double, by_row.count)};
    int32_t count = 0;
    for (int32_t column = 0; column < n; matrix.starts[++column] = count) {
        for (uint32_t i = columns.first[column]; i < columns.first[column + 1]; i++) {
            const matrix_entry *entry = &by_row.at[columns.order[i]];
            count += count == matrix.starts[column] || matrix.rows[count - 1] != entry->row;
            matrix.rows[count - 1] = entry->row;
            matrix.values[count - 1] += entry->value;
        }
    }
    free(entries->at);
    *entries = (entry_list){0};
    return matrix;
}

sparse_matrix matrix_laplacian(int32_t edge)
{
    entry_list entries = {0};
    for (int32_t point = 0; point < edge * edge * edge; point++) {
        FR_PUSH(entries, (matrix_entry){point, point, 6});
        for (int32_t axis = 0, stride = 1; axis < 3; axis++, stride *= edge) {
            if (point / stride % edge == 0)
                continue;
            FR_PUSH(entries, (matrix_entry){point, point - stride, -1});
            FR_PUSH(entries, (matrix_entry){point - stride, point, -1});
        }
    }
    return matrix_from_entries(edge * edge * edge, &entries);
}

double matrix_residual(const sparse_matrix *matrix, const double *x, const double *b)
{
    double worst = 0, matrix_norm = 0, x_norm = 0, b_norm = 0;
    for (int32_t row = 0; row < matrix->n; row++) {
        double difference = -b[row], sum = 0;
        for (int32_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            difference += matrix->values[at] * x[matrix->rows[at]];
            sum += fabs(matrix->values[at]);
        }
        if (!isfinite(difference))
            return NAN;
        worst = fmax(worst, fabs(difference));
        matrix_norm = fmax(matrix_norm, sum);
        x_norm = fmax(x_norm, fabs(x[row]));
        b_norm = fmax(b_norm, fabs(b[row]));
    }
    return worst / (matrix_norm * x_norm + b_norm);
}

void matrix_free(sparse_matrix *matrix)
{
    FR_FREE(matrix->starts, matrix->rows, matrix->values);
    *matrix = (sparse_matrix){0};
}
