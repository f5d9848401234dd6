import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Properties;
import java.util.StringJoiner;

/**
 * RowLimit SOCKET DATABASE USER: runs each line of standard input as BI tools do, with a row limit
 * and a fetch size, and prints its rows, tab-separated. ".print TEXT" prints TEXT.
 */
public class RowLimit {
  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    properties.put("socketFactory", UnixSockets.class.getName());
    properties.put("socketFactoryArg", args[0]);
    properties.put("user", args[2]);
    properties.put("sslmode", "disable");

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    try (Connection connection = DriverManager.getConnection("jdbc:postgresql:" + args[1], properties);
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.setMaxRows(2000);
      statement.setFetchSize(500);
      for (String line; (line = input.readLine()) != null; ) {
        if (line.startsWith(".print ")) {
          System.out.println(line.substring(7));
        } else {
          print(statement.executeQuery(line));
        }
      }
    }
  }

  private static void print(ResultSet rows) throws Exception {
    while (rows.next()) {
      StringJoiner line = new StringJoiner("\t");
      for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
        line.add(rows.getString(column));
      }
      System.out.println(line);
    }
  }
}
