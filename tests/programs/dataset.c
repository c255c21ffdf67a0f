/* Each rank writes 8,000 bytes of one HDF5 dataset, over MPI-IO. */
#include <hdf5.h>

int main(int argc, char **argv)
{
    static double data[1000];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hsize_t count = 1000, all = count * (hsize_t)size, first = count * (hsize_t)rank;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), space = H5Screate_simple(1, &all, NULL);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("field.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t set =
        H5Dcreate(file, "x", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL);
    hid_t own = H5Screate_simple(1, &count, NULL);
    H5Dwrite(set, H5T_NATIVE_DOUBLE, own, space, H5P_DEFAULT, data);
    H5Dclose(set);
    H5Fclose(file);
    return MPI_Finalize();
}
