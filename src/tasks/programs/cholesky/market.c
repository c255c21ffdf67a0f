/* Reads the Matrix Market format. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/text/file.h"
#include "tasks/programs/cholesky/matrix.h"

#define SYMMETRY_TOLERANCE 1e-12

enum { MOST_FILE_BYTES = 256000000 };

typedef struct {
    const char *path;
    fr_lines lines;
    fr_error *err;
    bool is_dense, is_symmetric;
    int32_t n;
    int64_t count;
} reader;

static int fail_at(const reader *in, const char *fault)
{
    return fr_fail(in->err, "%s:%zu: %s", in->path, in->lines.number, fault);
}

static int read_banner(reader *in)
{
    char *line;
    while ((line = fr_next_line(&in->lines)) && !strcasestr(line, "%MatrixMarket") &&
           (*line < '0' || *line > '9'))
        continue;
    char *words[5] = {0};
    for (size_t i = 0; line && i < FR_COUNT(words); i++)
        words[i] = fr_next_word(&line);
    if (!words[4] || !strcasestr(words[0], "%MatrixMarket") ||
        strcasecmp(words[1], "matrix") != 0 || !fr_is_one_of(words[2], "coordinate array"))
        return fr_fail(in->err,
                       "%s is no Matrix Market file; it must begin with a line such as "
                       "`%%%%MatrixMarket matrix coordinate real symmetric`",
                       in->path);
    if (strcasecmp(words[3], "pattern") == 0)
        return fail_at(in, "this is a pattern, with no values to factor; take a matrix of real or "
                           "integer values");
    if (!fr_is_one_of(words[3], "real double integer"))
        return fail_at(in, "the values must be real or integer");
    if (!fr_is_one_of(words[4], "general symmetric hermitian"))
        return fail_at(in, "the matrix must be marked symmetric or general");
    in->is_dense = strcasecmp(words[2], "array") == 0;
    in->is_symmetric = strcasecmp(words[4], "general") != 0;
    return 0;
}

/* Returns how many numbers the next line of data has: 0 at the end, -1 if it has something else. */
static int read_numbers(reader *in, double *numbers, int most)
{
    char *line;
    while ((line = fr_next_line(&in->lines)) && (*line == '%' || !line[strspn(line, ",; \t")]))
        continue;
    bool has_blanks = line && strpbrk(line, "; \t");
    for (char *at = line; at && *at; at++) {
        /* Beside other separators, a comma between digits is a decimal one. Fortran writes 1D3. */
        if (*at == ',')
            *at = (has_blanks || most == 1) && at[1] >= '0' && at[1] <= '9' ? '.' : ' ';
        else if (*at == ';' || *at == 'D' || *at == 'd')
            *at = *at == ';' ? ' ' : 'e';
    }
    int count = 0;
    for (char *word, *end; line && (word = fr_next_word(&line)) && *word != '%'; count++) {
        if (count == most)
            return -1;
        numbers[count] = strtod(word, &end);
        if (*end || !isfinite(numbers[count]))
            return -1;
    }
    return count;
}

static bool is_whole(double number, double least, double most)
{
    return number >= least && number <= most && number == floor(number);
}

static int read_size(reader *in)
{
    double sizes[3] = {0};
    int wanted = in->is_dense ? 2 : 3;
    if (read_numbers(in, sizes, wanted) != wanted || !is_whole(sizes[0], 1, 1e18) ||
        !is_whole(sizes[2], 0, 1e18))
        return fail_at(in, in->is_dense ? "expected the numbers of rows and columns"
                                        : "expected the numbers of rows, columns and entries");
    if (sizes[0] != sizes[1])
        return fail_at(in, "the matrix is not square; Cholesky needs a symmetric one");
    double count = !in->is_dense      ? sizes[2]
                   : in->is_symmetric ? sizes[0] * (sizes[0] + 1) / 2
                                      : sizes[0] * sizes[0];
    if (count > MOST_FILE_BYTES)
        return fail_at(in, "no file of at most 256 MB has that many entries; check this line");
    if (count < sizes[0])
        return fail_at(in,
                       "the matrix has fewer entries than rows, so it is not positive definite");
    in->n = (int32_t)sizes[0];
    in->count = (int64_t)count;
    return 0;
}

static int read_entries(reader *in, entry_list *entries)
{
    double numbers[3] = {0, 1, 0};
    int wanted = in->is_dense ? 1 : 3;
    for (int64_t i = 0; i < in->count; i++) {
        int count = read_numbers(in, numbers + 3 - wanted, wanted);
        if (count == 0)
            return fr_fail(in->err,
                           "%s ends after %lld of %lld entries; it may have been cut short",
                           in->path, (long long)i, (long long)in->count);
        if (count != wanted)
            return fail_at(in, in->is_dense ? "expected one finite value"
                                            : "expected a row, a column and a finite value");
        if (in->is_dense && ++numbers[0] > in->n) {
            numbers[1]++;
            numbers[0] = in->is_symmetric ? numbers[1] : 1;
        }
        if (!is_whole(numbers[0], 1, in->n) || !is_whole(numbers[1], 1, in->n))
            return fail_at(in, "this entry lies outside the matrix; rows and columns count from 1");
        if (numbers[2] != 0)
            FR_PUSH(*entries,
                    (matrix_entry){(int32_t)numbers[0] - 1, (int32_t)numbers[1] - 1, numbers[2]});
    }
    return read_numbers(in, numbers, 3) == 0
               ? 0
               : fail_at(in,
                         "there are more entries than the size line announces; correct that line");
}

/* Some programs write both triangles, and call the file symmetric all the same. */
static void mirror(entry_list *entries, bool lists_both)
{
    for (size_t i = 0, count = entries->count; i < count && !lists_both; i++) {
        matrix_entry entry = entries->at[i];
        if (entry.row != entry.column)
            FR_PUSH(*entries, (matrix_entry){entry.column, entry.row, entry.value});
    }
}

/* -1 if the matrix has no such entry. */
static int32_t find(const sparse_matrix *matrix, int32_t row, int32_t column)
{
    int32_t low = matrix->starts[column], high = matrix->starts[column + 1], end = high;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        *(matrix->rows[middle] < row ? &low : &high) = middle + (matrix->rows[middle] < row);
    }
    return low < end && matrix->rows[low] == row ? low : -1;
}

static bool lists_both_triangles(int32_t n, const entry_list *entries)
{
    entry_list copy = {0};
    FR_PUSH_ALL(copy, entries->at, entries->count);
    sparse_matrix given = matrix_from_entries(n, &copy);
    bool has_pair = false;
    for (const matrix_entry *entry = entries->at; entry < entries->at + entries->count; entry++)
        has_pair |= entry->row < entry->column && find(&given, entry->column, entry->row) >= 0;
    matrix_free(&given);
    return has_pair;
}

static int check_symmetry(const reader *in, const sparse_matrix *matrix)
{
    for (int32_t column = 0; column < matrix->n; column++) {
        for (int32_t at = matrix->starts[column]; at < matrix->starts[column + 1]; at++) {
            int32_t row = matrix->rows[at], other = find(matrix, column, row);
            double value = matrix->values[at];
            if (other < 0 ||
                !(fabs(value - matrix->values[other]) <= SYMMETRY_TOLERANCE * fabs(value)))
                return fr_fail(in->err,
                               "%s: the matrix is not symmetric, so not positive definite: entry "
                               "%d %d is %.15g, and entry %d %d is %.15g",
                               in->path, row + 1, column + 1, value, column + 1, row + 1,
                               other < 0 ? 0 : matrix->values[other]);
        }
    }
    return 0;
}

int matrix_read(const char *path, sparse_matrix *matrix, fr_error *err)
{
    FR_AUTO char *text = fr_text_file_load(path, MOST_FILE_BYTES, err);
    reader in = {path, {text, 0}, .err = err};
    FR_AUTO entry_list entries = {0};
    int status =
        text && read_banner(&in) == 0 && read_size(&in) == 0 ? read_entries(&in, &entries) : -1;
    if (status == 0) {
        mirror(&entries, !in.is_symmetric || lists_both_triangles(in.n, &entries));
        *matrix = matrix_from_entries(in.n, &entries);
        status = check_symmetry(&in, matrix);
        if (status)
            matrix_free(matrix);
    }
    return status;
}
