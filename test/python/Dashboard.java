import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.StringJoiner;

/**
 * Dashboard SOCKET DATABASE USER COMMAND ARGUMENT...: uses the JDBC driver as BI tools do. Prints
 * each result as tab-separated lines, and then a form feed.
 */
public class Dashboard {
  public static void main(String[] args) throws SQLException {
    Properties properties = new Properties();
    properties.put("socketFactory", UnixSockets.class.getName());
    properties.put("socketFactoryArg", args[0]);
    properties.put("user", args[2]);
    properties.put("sslmode", "disable");

    List<String> rest = List.of(args).subList(4, args.length);
    try (Connection connection =
        DriverManager.getConnection("jdbc:postgresql:" + args[1], properties)) {
      connection.setAutoCommit(false);
      switch (args[3]) {
        case "catalog" -> catalog(connection, rest.get(0), rest.get(1));
        case "run" -> run(connection, rest);
        case "prepare" -> prepare(connection, rest.get(0), rest.subList(1, rest.size()));
        default -> throw new IllegalArgumentException(args[3]);
      }
    }
  }

  /** A schema's tables, and one table's columns. */
  private static void catalog(Connection connection, String schema, String table)
      throws SQLException {
    String[] types = {"TABLE", "VIEW", "FOREIGN TABLE"};
    print(connection.getMetaData().getTables(null, schema, "%", types), "TABLE_NAME", "TABLE_TYPE");
    print(
        connection.getMetaData().getColumns(null, schema, table, "%"),
        "COLUMN_NAME",
        "TYPE_NAME",
        "REMARKS");
  }

  private static void run(Connection connection, List<String> statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setMaxRows(2000);
      statement.setFetchSize(2);
      for (String text : statements) {
        if (statement.execute(text)) {
          print(statement.getResultSet());
        }
      }
    }
  }

  /** Runs a query with each "INTEGER,DECIMAL", and prints the plan that the server then has. */
  private static void prepare(Connection connection, String query, List<String> runs)
      throws SQLException {
    run(connection, List.of("SET plan_cache_mode = force_generic_plan"));
    try (PreparedStatement statement = connection.prepareStatement(query);
        Statement other = connection.createStatement()) {
      for (String run : runs) {
        statement.setInt(1, Integer.parseInt(run.split(",")[0]));
        statement.setBigDecimal(2, new BigDecimal(run.split(",")[1]));
        print(statement.executeQuery());
      }
      ResultSet names =
          other.executeQuery("SELECT name FROM pg_prepared_statements WHERE generic_plans > 5");
      names.next();
      print(other.executeQuery("EXPLAIN EXECUTE \"" + names.getString(1) + "\" (0, 0)"));
    }
  }

  /** Prints the named columns, or all. */
  private static void print(ResultSet rows, String... names) throws SQLException {
    int count = names.length > 0 ? names.length : rows.getMetaData().getColumnCount();
    while (rows.next()) {
      StringJoiner line = new StringJoiner("\t");
      for (int i = 0; i < count; i++) {
        line.add(names.length > 0 ? rows.getString(names[i]) : rows.getString(i + 1));
      }
      System.out.println(line);
    }
    System.out.print('\f');
  }
}
