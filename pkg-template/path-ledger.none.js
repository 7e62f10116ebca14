// Where there are no files, a lock or a policy can only be given as a value.
export const files = undefined;
