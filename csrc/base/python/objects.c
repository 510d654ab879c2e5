/* The module firstseen._objects: the loops over a batch's Python objects, which cffi cannot reach.
 * _objects.pyi says what each function does. */
#include <Python.h>

#include "base/buffer.h"

static PyObject *is_ascii; /* str.isascii */

static int takes(Py_ssize_t given, Py_ssize_t wanted, PyObject *const *arguments)
{
    if (given == wanted && PyList_Check(arguments[0]))
        return 1;
    PyErr_Format(PyExc_TypeError, "expected %zd arguments, of which the first is a list", wanted);
    return 0;
}

/* Steals the item, which may be NULL after an error. A failure releases the list. */
static PyObject *with_item(PyObject *list, Py_ssize_t at, PyObject *item)
{
    if (item && !PyList_SetItem(list, at, item))
        return list;
    Py_DECREF(list);
    return NULL;
}

/* A borrowed str, or NULL, perhaps with an error. */
static PyObject *string_in(PyObject *record, PyObject *name, Py_ssize_t longest, PyObject *empty)
{
    if (!record || !PyDict_CheckExact(record))
        return NULL;
    PyObject *value = PyDict_GetItemWithError(record, name);
    if (!value || value == Py_None)
        return PyErr_Occurred() ? NULL : empty;
    return PyUnicode_CheckExact(value) && PyUnicode_GetLength(value) <= longest ? value : NULL;
}

static PyObject *strings(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    if (!takes(given, 3, arguments))
        return NULL;
    Py_ssize_t count = PyList_Size(arguments[0]), longest = PyLong_AsSsize_t(arguments[2]);
    PyObject *empty = PyErr_Occurred() ? NULL : PyUnicode_FromStringAndSize("", 0);
    PyObject *found = empty ? PyList_New(count) : NULL;
    for (Py_ssize_t at = 0; found && at < count; at++) {
        PyObject *value = string_in(PyList_GetItem(arguments[0], at), arguments[1], longest, empty);
        found = with_item(found, at, Py_XNewRef(value));
    }
    Py_XDECREF(empty);
    return found || PyErr_Occurred() ? found : Py_NewRef(Py_None);
}

/* Points at the value's UTF-8, and returns what owns it. Only ASCII is read in place: for any
 * other str, Python would keep the UTF-8 for as long as the user keeps the text. */
static PyObject *view(PyObject *value, fs_text *text)
{
    Py_ssize_t size = 0;
    PyObject *owner = NULL;
    if (PyBytes_Check(value)) {
        owner = Py_NewRef(value);
    } else if (PyUnicode_Check(value)) {
        PyObject *ascii = PyObject_CallFunctionObjArgs(is_ascii, value, NULL);
        if (ascii == Py_True && (text->bytes = PyUnicode_AsUTF8AndSize(value, &size)))
            owner = Py_NewRef(value);
        else if (ascii == Py_False)
            owner = PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass");
        Py_XDECREF(ascii);
    } else {
        PyObject *name = PyType_GetName(Py_TYPE(value));
        if (name)
            PyErr_Format(PyExc_TypeError, "expected str or bytes, not %U", name);
        Py_XDECREF(name);
    }
    if (owner && PyBytes_Check(owner))
        PyBytes_AsStringAndSize(owner, (char **)&text->bytes, &size);
    text->size = (size_t)size;
    return owner;
}

static PyObject *texts(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    if (!takes(given, 1, arguments))
        return NULL;
    Py_ssize_t width = PyList_Size(arguments[0]);
    Py_ssize_t count = width ? PyList_Size(PyList_GetItem(arguments[0], 0)) : 0;
    PyObject *table = count < 0 ? NULL : PyBytes_FromStringAndSize(NULL, count * width * sizeof(fs_text));
    if (!table)
        return NULL;
    fs_text *views = (fs_text *)PyBytes_AsString(table);
    PyObject *owners = PyList_New(count * width);
    for (Py_ssize_t at = 0; owners && at < count * width; at++) {
        PyObject *column = PyList_GetItem(arguments[0], at % width), *value = NULL;
        if (column && PyList_Size(column) == count)
            value = Py_XNewRef(PyList_GetItem(column, at / width));
        else if (!PyErr_Occurred())
            PyErr_SetString(PyExc_ValueError, "the columns differ in length");
        owners = with_item(owners, at, value ? view(value, &views[at]) : NULL);
        Py_XDECREF(value);
    }
    PyObject *both = owners ? PyTuple_Pack(2, table, owners) : NULL;
    Py_XDECREF(owners);
    Py_DECREF(table);
    return both;
}

static PyObject *piece(const Py_buffer *data, int64_t start, int64_t end, int mutable)
{
    if (start < 0 || start > end || end > data->len)
        return PyErr_Format(PyExc_ValueError, "a piece lies outside the data");
    const char *bytes = (const char *)data->buf + start;
    return (mutable ? PyByteArray_FromStringAndSize : PyBytes_FromStringAndSize)(bytes, end - start);
}

static PyObject *cut(PyObject *module, PyObject *arguments)
{
    (void)module;
    Py_buffer data, rows;
    Py_ssize_t size, offset;
    PyObject *kind, *pieces = NULL;
    int64_t bounds[2];
    if (!PyArg_ParseTuple(arguments, "y*y*nnO", &data, &rows, &size, &offset, &kind))
        return NULL;
    if (offset < 0 || size < 0 || size - offset < (Py_ssize_t)sizeof bounds)
        PyErr_SetString(PyExc_ValueError, "the bounds lie outside a row");
    else
        pieces = PyList_New(rows.len / size);
    for (Py_ssize_t at = 0; pieces && at < rows.len / size; at++) {
        memcpy(bounds, (const char *)rows.buf + at * size + offset, sizeof bounds);
        int mutable = kind == (PyObject *)&PyByteArray_Type;
        pieces = with_item(pieces, at, piece(&data, bounds[0], bounds[1], mutable));
    }
    PyBuffer_Release(&data);
    PyBuffer_Release(&rows);
    return pieces;
}

/* `values` holds one plain tuple. */
static PyObject *copy_with_first(PyTypeObject *kind, PyObject *values, PyObject *first)
{
    newfunc tuple_new = (newfunc)PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *copy = first ? tuple_new(kind, values, NULL) : NULL;
    if (copy && PyTuple_SetItem(copy, 0, Py_NewRef(first)))
        Py_CLEAR(copy);
    /* The collector does this for plain tuples alone, and would walk these for as long as they live. */
    if (copy && PyUnicode_CheckExact(first))
        PyObject_GC_UnTrack(copy);
    return copy;
}

static PyObject *copies(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    if (!takes(given, 2, arguments))
        return NULL;
    PyObject *model = arguments[1];
    if (!PyTuple_Check(model) || PyTuple_CheckExact(model))
        return PyErr_Format(PyExc_TypeError, "the model must be a named tuple");
    Py_ssize_t count = PyList_Size(arguments[0]);
    PyObject *values = Py_BuildValue("(N)", PyTuple_GetSlice(model, 0, PY_SSIZE_T_MAX));
    PyObject *made = values ? PyList_New(count) : NULL;
    for (Py_ssize_t at = 0; made && at < count; at++) {
        PyObject *first = Py_XNewRef(PyList_GetItem(arguments[0], at));
        made = with_item(made, at, copy_with_first(Py_TYPE(model), values, first));
        Py_XDECREF(first);
    }
    Py_XDECREF(values);
    return made;
}

enum { HAS_FLOAT = 1, TOO_DEEP = 2 };

/* It runs no Python code, so nothing changes under it. */
static int survey_value(PyObject *value, Py_ssize_t depth)
{
    int is_dict = PyDict_CheckExact(value), found = 0;
    if (!is_dict && !PyList_CheckExact(value))
        return PyFloat_CheckExact(value) ? HAS_FLOAT : 0;
    if (depth < 0)
        return TOO_DEEP;
    PyObject *item;
    Py_ssize_t at = 0;
    while (is_dict ? PyDict_Next(value, &at, NULL, &item)
                   : at < PyList_Size(value) && (item = PyList_GetItem(value, at++)))
        found |= survey_value(item, depth - 1);
    return found;
}

static PyObject *survey(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    Py_ssize_t depth = takes(given, 2, arguments) ? PyLong_AsSsize_t(arguments[1]) : -1;
    if (PyErr_Occurred())
        return NULL;
    int found = survey_value(arguments[0], depth);
    return Py_BuildValue("NN", PyBool_FromLong(found & TOO_DEEP), PyBool_FromLong(found & HAS_FLOAT));
}

#define FAST(function) {#function, (PyCFunction)(void (*)(void))function, METH_FASTCALL, NULL}

PyMODINIT_FUNC PyInit__objects(void)
{
    static PyMethodDef methods[] = {
        FAST(strings), FAST(texts), FAST(copies), FAST(survey),
        {"cut", cut, METH_VARARGS, NULL}, {0},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "firstseen._objects",
                                 .m_size = -1, .m_methods = methods};
    is_ascii = PyObject_GetAttrString((PyObject *)&PyUnicode_Type, "isascii");
    return is_ascii ? PyModule_Create(&module) : NULL;
}
