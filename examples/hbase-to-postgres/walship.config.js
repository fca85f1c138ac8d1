import { postgresSink } from '@walship/sink-postgres';

export default {
  sinks: { postgres: postgresSink({ url: process.env.DATABASE_URL }) },
};
